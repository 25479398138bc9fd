SELECT raw, spot FROM pin WHERE owner = $1;
