package com.example;

import org.springframework.data.jpa.repository.JpaRepository;

/** The products. */
public interface Products extends JpaRepository<Product, Long> {}
