create table wallet (id bigint primary key, balance bigint not null);
insert into wallet values (1, 1000);
