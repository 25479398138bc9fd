runner: supabase
