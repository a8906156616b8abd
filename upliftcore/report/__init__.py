"""Results to figures, sentences and exports."""
