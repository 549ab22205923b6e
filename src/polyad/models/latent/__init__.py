"""The latent model of the van-de-cruys and relational recipes."""
