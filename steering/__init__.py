"""What a user asks of samples, checked and turned into a guided denoiser and step hooks."""
