"""Speed and memory, side by side with the tools that users have now."""
