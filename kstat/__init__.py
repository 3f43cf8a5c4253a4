"""Is this classifier really better?"""
