package com.example;

public class Wallet {
    public Long id;
    public long balance;
}
