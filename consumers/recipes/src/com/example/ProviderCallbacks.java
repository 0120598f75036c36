package com.example;

import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RestController;

@RestController
class ProviderCallbacks {
    private final Signatures signatures;
    private final TopUps topUps;

    ProviderCallbacks(Signatures signatures, TopUps topUps) {
        this.signatures = signatures;
        this.topUps = topUps;
    }

    @PostMapping("/callbacks/top-up")
    public String paid(TopUps.Notice notice) {
        return signatures.accepts(notice) ? topUps.credit(notice) : "fail";
    }
}
