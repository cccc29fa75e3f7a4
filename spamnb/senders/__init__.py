"""Who sent a mail, and what the user has done with that sender's mail before."""
