"""What every verb is made of: a frozen record whose options declare the values they accept."""
