-- distlock's tables, for H2.
-- With another distlock.jdbc.table-prefix, put that at the start of each name. Times are milliseconds since 1970.

create table if not exists distlock_fence (
    id varchar(64) primary key,
    name varchar(255) not null,
    token bigint not null,
    used_at bigint not null
);

create index if not exists distlock_fence_age on distlock_fence (used_at);

create table if not exists distlock_idempotency (
    id varchar(64) primary key,
    name varchar(255) not null,
    token bigint not null,
    fingerprint varchar(64) not null,
    result varbinary,
    fields varbinary,
    expires_at bigint not null
);

create index if not exists distlock_idempotency_age on distlock_idempotency (expires_at);

-- The stock ledger. Names and ids of the application are bytes of UTF-8, so that no collation joins two of them.
create table if not exists distlock_stock_item (
    id varchar(64) primary key,
    namespace varchar(64) not null,
    name varbinary(1024) not null,
    generation varchar(16) not null,
    buyer_limit bigint not null,
    sale_from bigint not null,
    sale_until bigint not null
);
create index if not exists distlock_stock_item_listing on distlock_stock_item (namespace, name);

-- An item's guard rows, its total, and what each buyer has.
create table if not exists distlock_stock_count (
    id varchar(64) primary key,
    units bigint not null,
    seq bigint not null
);

-- Each movement of units.
create table if not exists distlock_stock_entry (
    id varchar(64) primary key,
    guard varchar(18) not null,
    seq bigint not null,
    kind varchar(16) not null,
    order_id varbinary(1024),
    buyer varbinary(1024),
    units bigint not null,
    counted bigint not null,
    created_at bigint not null
);

create index if not exists distlock_stock_entry_log on distlock_stock_entry (guard, seq);

-- The entries that StockAdmin.movements has put in order.
create table if not exists distlock_stock_movement (
    id varchar(64) primary key,
    entry varchar(64) not null,
    seqs varchar(640)
);

-- The carts that the database has decided.
create table if not exists distlock_stock_cart (
    id varchar(64) primary key,
    fields varbinary not null,
    items bigint not null,
    expires_at bigint not null
);

create index if not exists distlock_stock_cart_age on distlock_stock_cart (expires_at);
