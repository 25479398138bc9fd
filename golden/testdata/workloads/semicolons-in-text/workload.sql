select id from readings /* job=a;b */ where email = 'x;y@example.test';
