"""All that only reads the models of earlier releases."""
