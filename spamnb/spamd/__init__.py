"""A server for spamc, Exim and other clients of SpamAssassin's spamd protocol."""
