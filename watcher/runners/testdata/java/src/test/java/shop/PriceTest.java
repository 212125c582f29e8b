package shop;

import static org.junit.Assert.assertEquals;

import org.junit.Test;

public class PriceTest {
    @Test
    public void rounds() {
        assertEquals(2, Math.round(1.6));
    }
}
