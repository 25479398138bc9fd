create table readings (id bigint primary key, device_id int not null, ts timestamptz not null,
                       status text not null, email text not null, value float8);
