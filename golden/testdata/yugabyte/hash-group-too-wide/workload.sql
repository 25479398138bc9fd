SELECT line, amount FROM lines WHERE invoice = $1;
