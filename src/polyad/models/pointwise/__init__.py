"""The element-wise baseline compositions."""
