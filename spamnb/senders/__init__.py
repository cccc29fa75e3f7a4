"""Who sent a mail, and what that means for its verdict."""
