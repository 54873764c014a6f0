"""From a file to a trained model."""
