"""The loops of sequence tagging."""
