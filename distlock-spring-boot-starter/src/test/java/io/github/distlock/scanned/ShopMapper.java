package io.github.distlock.scanned;

import org.apache.ibatis.annotations.Select;

public interface ShopMapper {
    @Select("select 2")
    int two();
}
