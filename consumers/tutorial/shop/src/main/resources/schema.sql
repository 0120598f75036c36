create table if not exists orders (
  id bigint auto_increment primary key,
  order_id varchar(64) not null,
  buyer varchar(64) not null
);
