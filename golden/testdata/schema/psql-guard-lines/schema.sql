\restrict k1
CREATE TABLE public.t (id int);
CREATE FUNCTION public.f() RETURNS text LANGUAGE sql AS $$ SELECT '
\not a command' $$;
\unrestrict k1
