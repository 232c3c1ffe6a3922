"""Online predictors that state their own error."""
