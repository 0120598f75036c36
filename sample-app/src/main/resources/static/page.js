import './checkout.js';
import './faults.js';
import './race.js';
import './trouble.js';
