"""One mail: from its bytes to its identity, its headers and its text."""
