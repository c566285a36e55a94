"""publicity-review: may the added lines be published?"""
