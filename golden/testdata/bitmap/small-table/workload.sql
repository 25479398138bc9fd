SELECT count(*) FROM posts WHERE tags @> $1;
