SELECT id FROM gadget WHERE attrs @> '{"c":1}';
