"""Campaign to scores: encoding, learners, cross-fitting, saving and explaining."""
