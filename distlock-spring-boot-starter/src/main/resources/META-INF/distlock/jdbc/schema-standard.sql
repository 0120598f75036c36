-- distlock's tables, in standard SQL. Change a type that your database lacks.
-- With another distlock.jdbc.table-prefix, put that at the start of each name. Times are milliseconds since 1970.

create table distlock_fence (
    id varchar(64) not null primary key,
    name varchar(255) not null,
    token numeric(19) not null,
    used_at numeric(19) not null
);

create index distlock_fence_age on distlock_fence (used_at);

create table distlock_idempotency (
    id varchar(64) not null primary key,
    name varchar(255) not null,
    token numeric(19) not null,
    fingerprint varchar(64) not null,
    result blob,
    fields blob,
    expires_at numeric(19) not null
);

create index distlock_idempotency_age on distlock_idempotency (expires_at);

-- The stock ledger. Names and ids of the application are bytes of UTF-8, so that no collation joins two of them.
create table distlock_stock_item (
    id varchar(64) not null primary key,
    namespace varchar(64) not null,
    name varbinary(1024) not null,
    generation varchar(16) not null,
    buyer_limit numeric(19) not null,
    sale_from numeric(19) not null,
    sale_until numeric(19) not null
);
create index distlock_stock_item_listing on distlock_stock_item (namespace, name);

-- An item's guard rows, its total, and what each buyer has.
create table distlock_stock_count (
    id varchar(64) not null primary key,
    units numeric(19) not null,
    seq numeric(19) not null
);

-- Each movement of units.
create table distlock_stock_entry (
    id varchar(64) not null primary key,
    guard varchar(18) not null,
    seq numeric(19) not null,
    kind varchar(16) not null,
    order_id varbinary(1024),
    buyer varbinary(1024),
    units numeric(19) not null,
    counted numeric(19) not null,
    created_at numeric(19) not null
);

create index distlock_stock_entry_log on distlock_stock_entry (guard, seq);

-- The entries that StockAdmin.movements has put in order.
create table distlock_stock_movement (
    id varchar(64) not null primary key,
    entry varchar(64) not null,
    seqs varchar(640)
);

-- The carts that the database has decided.
create table distlock_stock_cart (
    id varchar(64) not null primary key,
    fields blob not null,
    items numeric(19) not null,
    expires_at numeric(19) not null
);

create index distlock_stock_cart_age on distlock_stock_cart (expires_at);
