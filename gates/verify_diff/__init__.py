"""verify-diff: does the change make an agent behave better, and nothing else worse?"""
