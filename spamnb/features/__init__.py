"""From a mail to its terms and measurements."""
