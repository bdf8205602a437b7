"""Krogh and Riis's energy: its terms, searches, learning rule and evidence."""
