-- Rebuilt from https://github.com/paperclipai/paperclip/issues/13661
-- Only one arm of an OR over two JSON paths had an index.
CREATE INDEX ON shifts (firm, (context -> 'parent' ->> 'id'));
