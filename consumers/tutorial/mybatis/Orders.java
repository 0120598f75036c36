package com.example.shop;

import org.apache.ibatis.annotations.Insert;
import org.apache.ibatis.annotations.Mapper;
import org.apache.ibatis.annotations.Select;

@Mapper
public interface Orders {
    @Insert("insert into orders (order_id, buyer) values (#{orderId}, #{buyer})")
    void save(Order order);

    @Select("select count(*) from orders")
    long count();
}
