"""Training the latent model."""
