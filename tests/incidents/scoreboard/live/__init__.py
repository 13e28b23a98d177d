"""Brings the programs of the cases into their states."""
