"""TDS 7.4: packets, tokens and the encoding of values. It knows no SQL."""
