"""Set-up, test and benchmark scripts. They are not part of the package."""
