-- Undoes 20260115120003_add_hits_site_idx_4_of_4.

-- Nothing to do in this direction.
