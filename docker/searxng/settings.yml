use_default_settings: true

search:
  # Portside reads the JSON, which is off by default.
  formats: [html, json]

server:
  # The limiter would allow four JSON requests an hour.
  limiter: false
