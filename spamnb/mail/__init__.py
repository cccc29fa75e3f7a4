"""One mail: from its bytes to headers and text, and the verdict header spliced in."""
