"""Did a merged fix help? Uses before and after it, counted here and by teammates."""
