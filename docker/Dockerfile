# Build it from the project's root: docker build -f docker/Dockerfile -t portside .
FROM python:3.11-slim-trixie AS build
COPY . /src
RUN python -m venv /opt/portside \
    && /opt/portside/bin/python -m pip install --no-cache-dir -c /src/constraints.txt /src

FROM python:3.11-slim-trixie
RUN apt-get update \
    && apt-get install -y --no-install-recommends chromium tesseract-ocr tini \
        fonts-liberation fonts-noto-color-emoji fonts-tlwg-loma-otf fonts-wqy-microhei \
    && rm -rf /var/lib/apt/lists/*
# The settings and data folders are made here so that volumes mounted on them belong to this user.
RUN useradd --create-home --uid 10001 portside \
    && install -d -m 700 -o portside -g portside /home/portside/.config /home/portside/.config/portside \
        /home/portside/.local /home/portside/.local/share /home/portside/.local/share/portside
COPY --from=build /opt/portside /opt/portside

# Not root, for whom Chromium has no sandbox.
USER portside
WORKDIR /home/portside
ENV PATH=/opt/portside/bin:$PATH PORT=8765

# http.client, because urllib would send the request to a proxy.
HEALTHCHECK --interval=30s --timeout=5s --start-period=10s \
    CMD ["python", "-c", "import http.client, os; c = http.client.HTTPConnection('127.0.0.1', int(os.environ['PORT'])); c.request('GET', '/health'); exit(c.getresponse().status != 200)"]

# tini passes signals on, and reaps the processes that Chromium leaves.
ENTRYPOINT ["tini", "--"]
CMD ["sh", "-c", "exec portside server --port \"$PORT\" --no-stdin-watch"]
