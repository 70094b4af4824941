import type { Category } from "./policy.js";

export interface Product {
  description: string;
  category: Category;
  /** The range of its price, in USD. */
  low: number;
  high: number;
}

const priced = (category: Category, low: number, high: number, descriptions: string[]): Product[] =>
  descriptions.map((description) => ({ description, category, low, high }));

/**
 * Each description fits exactly one category as the prompt defines them, and holds no digit that could pass for an
 * amount. With these prices each policy flag fires on 25% to 60% of documents, which a test checks.
 */
export const PRODUCTS: readonly Product[] = [
  ...priced("meals", 6, 45, [
    "Breakfast at a cafe",
    "Coffee and pastries",
    "Noodle bar lunch",
    "Sandwich and juice",
    "Street food supper",
    "Salad bar lunch",
    "Takeaway curry",
    "Soup and bread",
  ]),
  ...priced("meals", 50, 210, [
    "Team dinner",
    "Lunch with a client",
    "Seafood restaurant",
    "Sushi dinner",
    "Steakhouse dinner",
    "Pizza for the team",
    "Tapas dinner",
    "Working lunch buffet",
    "Barbecue restaurant",
    "Dim sum brunch",
    "Bistro dinner",
    "Farewell lunch",
    "Vegetarian restaurant",
    "Hotpot dinner",
  ]),
  ...priced("lodging", 180, 790, [
    "Riverside hotel room",
    "City centre hotel",
    "Guesthouse stay",
    "Serviced apartment stay",
    "Old town inn room",
    "Harbour hotel room",
    "Business hotel stay",
    "Motel room",
    "Garden lodge stay",
    "Boutique hotel room",
    "Hostel private room",
    "Lakeside hotel stay",
    "Hotel suite",
    "Overnight cabin rental",
  ]),
  ...priced("transport", 4, 90, [
    "Airport taxi",
    "Metro tickets",
    "Bus fare",
    "Ferry crossing",
    "Tram tickets",
    "Taxi to the office",
    "Shuttle bus ride",
    "Tuk-tuk ride",
    "River boat fare",
  ]),
  ...priced("transport", 120, 680, [
    "Return flight",
    "Domestic flight",
    "Intercity train ticket",
    "Rental car",
    "High-speed rail ticket",
    "Connecting flight",
    "Minivan with driver",
  ]),
  ...priced("supplies", 5, 120, [
    "Printer paper",
    "Whiteboard markers",
    "Notebooks and pens",
    "USB cable",
    "Printer ink",
    "Sticky notes",
    "Ring binders",
    "Laptop charger",
    "Envelopes",
    "Flip chart pads",
    "Stapler and staples",
    "Computer mouse",
    "HDMI adapter",
    "Document folders",
  ]),
  ...priced("other", 8, 140, [
    "Visa application fee",
    "Laundry service",
    "Bank transfer fee",
    "Notary fee",
    "Dry cleaning",
    "Medical insurance",
    "Museum admission fee",
    "Passport renewal fee",
  ]),
  ...priced("other", 90, 420, [
    "Conference registration fee",
    "Interpreter service",
    "Trade fair entry fee",
    "Translation service",
    "Training course fee",
  ]),
];

const words = (text: string): string[] => text.split(" ");

export const GIVEN_NAMES = words(
  "Amara Bao Carmen Dmitri Elif Farid Greta Hiro Imani Jonas Kanya Luca Mei Nadia Omar Priya Rosa Somchai Tomas Yara",
);
export const FAMILY_NAMES = words(
  "Adeyemi Berg Costa Dubois Eriksen Fischer Garcia Haddad Ito Kowalski Lim Moreau Nakamura Okafor Patel Rossi Silva Tan Weber Wong",
);
export const PURPOSES = [
  "Customer visit",
  "Supplier audit",
  "Product launch",
  "Regional planning",
  "Factory inspection",
  "Partner workshop",
  "Recruiting",
  "Contract talks",
  "Site survey",
  "Staff training",
];
