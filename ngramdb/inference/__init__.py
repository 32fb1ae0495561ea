"""What a model can be asked: probabilities, predictions, scores and samples."""
