"""What source code and prose share: both are files that somebody wrote, made of parts with headings."""
