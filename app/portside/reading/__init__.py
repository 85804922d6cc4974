"""Reading a text by slice, outline, section, literal match or ranked passages."""
