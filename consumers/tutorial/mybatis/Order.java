package com.example.shop;

public record Order(String orderId, String buyer) {}
